"""The main tasks in Firefox. Playwright drives only its own build of it, so these use Selenium and geckodriver."""

import shutil

import pytest

from biocalor import hhv, torrefaction

webdriver = pytest.importorskip("selenium.webdriver")
wait = pytest.importorskip("selenium.webdriver.support.wait")
ENTER, TAB = webdriver.Keys.ENTER, webdriver.Keys.TAB
FUEL = {"moisture": 40, "ash": 0.5}
QUIET = {
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "browser.region.update.enabled": False,
}


@pytest.fixture(scope="module")
def firefox():
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("there is no Firefox or no geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    options.ignore_local_proxy_environment_variables()
    for name, value in QUIET.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as running:
        yield running


def shown(firefox, path):
    """The first element at an XPath that is in view, once there is one."""

    def found(_):
        return next((one for one in firefox.find_elements("xpath", path) if one.is_displayed()), None)

    return wait.WebDriverWait(firefox, 60, ignored_exceptions=[Exception]).until(found)


def field(firefox, label):
    return shown(firefox, f"//*[@id=//label[.='{label}']/@for]")


def tile(firefox, label, value):
    return shown(firefox, f"//div[@class='tile'][span[.='{label}']]//strong[.='{value}']")


def test_one_fuel_and_its_torrefied_product(firefox, server):
    firefox.get(server.url)
    field(firefox, "Kind of fuel").send_keys("spruce", TAB, "40", TAB, "0,5", ENTER)
    expected = hhv.predict(FUEL, fuel_type="spruce", basis="dry")
    assert tile(firefox, "Net value, as received", f"{expected['predicted_lhv_ar']:.2f}")
    shown(firefox, "//a[.='Torrefaction']").send_keys(ENTER)
    shown(firefox, "//h2[.='Feed']")
    field(firefox, "Ash (%)").send_keys("0,5")
    field(firefox, "Carbon").send_keys("50", TAB, "6,1", ENTER)
    product = torrefaction.predict({"ash": 0.5, "carbon": 50, "hydrogen": 6.1}, temperature=270, time=30)
    assert tile(firefox, "Mass yield", f"{product['predicted_mass_yield']:.1f}")
    assert shown(firefox, "//div[contains(@class, 'js-plotly-plot')]")


def test_a_file_is_settled_and_a_long_job_runs(firefox, server, examples):
    firefox.get(f"{server.url}/#deliveries")
    shown(firefox, "//button[.='Settle']")
    firefox.find_element("css selector", "input[type=file][aria-label=Loads]").send_keys(str(examples / "loads.csv"))
    shown(firefox, "//strong[.='loads.csv']")
    shown(firefox, "//button[.='Settle']").send_keys(ENTER)
    assert shown(firefox, "//p[starts-with(., 'In all: 42 loads')]")
    firefox.get(f"{server.url}/#models")
    shown(firefox, "//button[.='Train: torrefaction']").send_keys(ENTER)
    shown(firefox, "//button[.='Try an example']").send_keys(ENTER)
    assert shown(firefox, "//p[starts-with(., 'Saved as')]")
