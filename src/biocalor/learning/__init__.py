"""What every model shares: folds, metrics, intervals, parallel work and the model file."""
