from biocalor import fuel as fuel
from biocalor import hhv as hhv
from biocalor import nir as nir
from biocalor import torrefaction as torrefaction
from biocalor.errors import InputError as InputError
from biocalor.jobs.result import Result as Result

__version__: str
