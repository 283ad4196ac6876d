"""What each job takes. Fields are named as the workflows' arguments; one left out takes the workflow's default."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from biocalor.fuel.quantities import Basis
from biocalor.nir.spectra import Axis, Scale

Row = dict[str, str | int | float | bool | None]
Table = Annotated[
    list[Row] | str, Field(description="Rows of named values, with headers as in a file; or an id from /api/files.")
]
HeatingModel = Annotated[str | None, Field(description="default, network, a correlation's key, or a stored model.")]
TorrefactionModel = Annotated[str | None, Field(description="default, forest, or a stored model.")]
Calibration = Annotated[str, Field(description="The name of a stored NIR model.")]
SaveAs = Annotated[str, Field(description="The name to store the model under. It must be free.")]
Limits = Annotated[dict[str, float] | None, Field(examples=[{"ash": 1.2}], max_length=100)]
Moisture = Annotated[float | None, Field(description="Moisture as received (wt%) of the rows that have none.")]
Temperature = Annotated[float | None, Field(description="°C, for every row.")]
Time = Annotated[float | None, Field(description="Minutes at temperature, for every row.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Fuels(Body):
    table: Table
    basis: Basis | None = Field(
        default=None, description="Unless a header says otherwise. By default the sums show it."
    )
    ultimate_basis: Basis | None = None
    oxygen_holds_ash: bool = False
    water_in_elements: bool = False
    moisture_per_dry_mass: bool = False
    columns: dict[str, str] | None = Field(default=None, description="Quantity to header.", max_length=200)
    sheet: str | None = None


class Network(Body):
    hidden: tuple[int, ...] | None = None
    learning_rate: float | None = None
    momentum: float | None = None
    epochs: int | None = None
    seed: int | None = None


class HhvPredict(Fuels):
    """Gross and net heating value of each sample, with 90% intervals."""

    model: HeatingModel = None


class HhvCorrelations(Fuels):
    """The published formulas side by side, or ranked against measured values."""

    view: Literal["ranking", "samples"] | None = None


class HhvExplain(HhvPredict):
    """Which inputs move each sample's value."""

    step: float | None = None


class HhvMaximize(Body):
    """The realistic composition with the highest heating value within bounds."""

    bounds: dict[str, tuple[float | None, float | None]] | None = Field(default=None, examples=[{"ash": [1, None]}])
    model: HeatingModel = None
    any_fuel: bool = False


class HhvTrain(Fuels):
    """Adapt the bundled model to measured values, or train one afresh."""

    save_as: SaveAs
    method: Literal["adapt", "network", "linear"] | None = None
    inputs: list[str] | None = None
    start: HeatingModel = None
    group: str | None = None
    early_stopping: bool = False
    network: Network | None = None


class HhvStudy(Fuels):
    """Paper 1's whole analysis."""

    inputs: list[str] | None = None
    external: Table | None = None
    repeats: int | None = None
    network: Network | None = None


class FuelConvert(HhvPredict):
    """Another basis or energy unit, with ratios, air demand, flue gas and CO2."""

    to: Basis | None = None
    unit: str | None = None
    include_water: bool = False
    air_ratio: float | None = None
    moisture: Moisture = None


class FuelGrade(HhvPredict):
    """Check fuels against pellet classes or a contract's limits."""

    scheme: str | None = None
    origin: str | None = Field(default=None, description="wood or non-woody.")
    limits: Table | None = None
    minimum: Limits = None
    maximum: Limits = None
    moisture: Moisture = None


class FuelBlend(HhvPredict):
    """The properties of a given mix, or the cheapest mix within limits."""

    shares: dict[str, float] | None = Field(default=None, max_length=1000)
    minimum: Limits = None
    maximum: Limits = None
    tonnes: float | None = None
    per: Literal["tonne", "gj"] | None = None
    chance: float | None = Field(default=None, description="In percent, from 50 to below 100.")
    moisture: Moisture = None


class Feeds(Fuels):
    time: Time = None
    runs: Table | None = None
    model: TorrefactionModel = None


class TorrefactionPredict(Feeds):
    """Yields, analyses and heating values of each feed's torrefied product."""

    temperature: Temperature = None


class TorrefactionDesign(Feeds):
    """The temperature and time with the best energy yield that meet a specification of the dry product."""

    min_hhv: float | None = None
    min_lhv: float | None = None
    max_o_c: float | None = None
    max_h_c: float | None = None
    min_fuel_ratio: float | None = None
    max_fuel_ratio: float | None = None
    max_ash: float | None = None
    min_yield: float | None = None
    chance: float | None = Field(default=None, description="In percent.")


class TorrefactionStudy(Fuels):
    """Paper 2's whole analysis."""

    group: str | None = None
    preset: Literal["paper"] | None = None
    outliers: Literal["target", "all", "none"] | None = None
    seed: int | None = None


class TorrefactionTrain(TorrefactionStudy):
    """Fit a model to measured runs."""

    save_as: SaveAs
    method: Literal["adapt", "forest", "severity"] | None = None
    model: TorrefactionModel = None
    feeds: Table | None = None


class Spectrum(Body):
    name: str = "spectrum"
    wavelengths: list[float] = Field(min_length=2)
    values: list[float | None]


SpectraList = Annotated[
    list[Spectrum | str], Field(min_length=1, description="Spectra, or ids of tables and instrument files.")
]


class Spectra(Body):
    spectra: SpectraList
    scale: Scale | None = None
    axis: Axis | None = None
    sample: str | None = Field(default=None, description="The column that names the samples.")
    replicates: Literal[r"_\d+$", r"-\d+$", r"\.\d+$", r" \d+$", r"[a-zA-Z]$"] | None = Field(
        default=None,
        description="The ending that differs between scans of one sample. Free patterns could stall the server.",
    )
    where: dict[str, str] | None = None
    sheet: str | None = None


class Samples(Spectra):
    references: Table | None = None
    group: str | None = None
    exclude: list[str] | None = None
    crop: str | None = Field(default=None, examples=["1100-2400"])


class NirExplore(Samples):
    """Scores, outliers, samples to analyse, and species."""

    pretreatment: str | None = None
    colour: str | None = None
    classes: str | None = None
    select: int | None = None


class Targets(Samples):
    target: list[str] = Field(min_length=1)
    before: str | None = None
    folds: int | None = None


class NirTrain(Targets):
    """Build a calibration, and validate it on samples that the search never saw."""

    save_as: SaveAs
    method: Literal["combination", "pcr", "pls", "kpls", "svr"] | None = None
    pretreatment: str | None = None
    components: int | None = None
    basis: Basis | None = None


class NirStudy(Targets):
    """Paper 3's comparison of regressions and pretreatments."""

    methods: list[str] | None = None
    pretreatments: list[str] | None = None
    leave_one_out: bool = False
    random_split: bool = True


class NirPredict(Spectra):
    """Predict from spectra, with an interval, and a warning for those unlike the training set."""

    model: Calibration
    average: bool = False


class NirFuel(NirPredict):
    """From spectra to heating value, pellet class and the torrefied product."""

    also: list[Calibration] | None = Field(default=None, max_length=20)
    basis: Basis | None = None
    columns: dict[str, str] | None = None
    moisture_per_dry_mass: bool = False
    moisture: Moisture = None
    origin: str | None = None
    scheme: str | None = None
    temperature: Temperature = None
    time: Time = None
    hhv_model: HeatingModel = None
    torrefaction_model: TorrefactionModel = None


class NirValidate(Spectra):
    """Score a model on new samples that have reference values."""

    model: Calibration
    references: Table | None = None
    columns: dict[str, str] | None = None


class NirTransfer(Spectra):
    """Fit a model to a second instrument, which took `spectra`."""

    model: Calibration
    save_as: SaveAs
    first: SpectraList | None = None
    references: Table | None = None
    method: str | None = None
    exclude: list[str] | None = None


class NirConvert(Spectra):
    """A row of absorbance for each spectrum."""

    pretreatment: str | None = None


class NirEquation(Body):
    """A PLS or PCR model as an intercept and a coefficient for each wavelength."""

    model: Calibration
