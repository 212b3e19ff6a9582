large::program!();
