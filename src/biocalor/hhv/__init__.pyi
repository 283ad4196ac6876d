from biocalor.hhv.analysis import study as study
from biocalor.hhv.comparison import correlations as correlations
from biocalor.hhv.estimator import BackpropagationNetwork as BackpropagationNetwork
from biocalor.hhv.explanation import explain as explain
from biocalor.hhv.maximization import maximize as maximize
from biocalor.hhv.prediction import predict as predict
from biocalor.hhv.training import train as train
