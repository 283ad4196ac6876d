"""From predicted quantities to the values of a fuel."""
