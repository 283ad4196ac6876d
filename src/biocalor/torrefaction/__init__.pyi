from biocalor.torrefaction.analysis import study as study
from biocalor.torrefaction.forest import ForestModel as ForestModel
from biocalor.torrefaction.models import open_model as open_model
from biocalor.torrefaction.models import severity_model as severity_model
from biocalor.torrefaction.prediction import predict as predict
from biocalor.torrefaction.process_design import design as design
from biocalor.torrefaction.severity import SeverityModel as SeverityModel
from biocalor.torrefaction.training import train as train
