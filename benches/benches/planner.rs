//! Every benchmark target of the planner, under Criterion.

use onefold::criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    onefold_planner::app().benchmark(&mut criterion);
    criterion.final_summary();
}
