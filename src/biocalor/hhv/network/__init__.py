"""Paper 1's network: a multilayer perceptron, trained by backpropagation."""
