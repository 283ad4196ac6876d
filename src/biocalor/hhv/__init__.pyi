from biocalor.hhv.network.estimator import BackpropagationNetwork as BackpropagationNetwork
from biocalor.jobs.hhv.correlations import correlations as correlations
from biocalor.jobs.hhv.explain import explain as explain
from biocalor.jobs.hhv.maximize import maximize as maximize
from biocalor.jobs.hhv.predict import predict as predict
from biocalor.jobs.hhv.study import study as study
from biocalor.jobs.hhv.train import train as train
