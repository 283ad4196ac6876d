from biocalor.jobs.torrefaction.design import design as design
from biocalor.jobs.torrefaction.predict import predict as predict
from biocalor.jobs.torrefaction.study import study as study
from biocalor.jobs.torrefaction.train import train as train
from biocalor.torrefaction.default.model import SeverityModel as SeverityModel
from biocalor.torrefaction.forest.model import ForestModel as ForestModel
from biocalor.torrefaction.models import open_model as open_model
from biocalor.torrefaction.models import severity_model as severity_model
