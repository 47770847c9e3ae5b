// The time that Node takes to run this is taken off ours.
