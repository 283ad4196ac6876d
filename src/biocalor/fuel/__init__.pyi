from biocalor.fuel.reading import read_fuels as read_fuels
from biocalor.planning.blending import blend as blend
from biocalor.planning.conversion import convert as convert
from biocalor.planning.grading import grade as grade
