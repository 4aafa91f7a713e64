"""Running the plant on from the present state of the floor, and comparing alternatives from there."""
