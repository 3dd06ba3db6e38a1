//! Each metric in each form, against its definition.

use rand::RngExt;
use warpwright::Device;
use warpwright::fuzzy::{self, Form, Metric, Scorer};

use super::{ALPHABETS, Expected, OTHER_METRICS, family, oracle, reported};
use crate::lcs::{edited, random};
use crate::rig::{Rig, refusal, rng};

on_every_backend!(every_form_agrees_in_every_shape, a_band_keeps_a_pair_at_its_cutoff);

fn scorers(others: &[Metric]) -> impl Iterator<Item = Scorer> {
    let forms =
        [Form::Distance, Form::Similarity, Form::NormalizedDistance, Form::NormalizedSimilarity];
    [Metric::Levenshtein, Metric::Indel, Metric::Lcs, Metric::JaroWinkler(0.1)]
        .into_iter()
        .chain(others.to_vec())
        .flat_map(move |metric| forms.map(|form| Scorer::Metric(metric, form)))
}

fn every_form_agrees_in_every_shape(rig: Rig) {
    let rng = &mut rng(1);
    let lens = Vec::from_iter((0..rig.size(12, 300)).map(|_| rng.random_range(0..14)));
    let texts = family(rng, ALPHABETS[1], lens.into_iter().chain([0, 33, 65]));
    scorers(&OTHER_METRICS)
        .for_each(|scorer| Expected::new(scorer, &texts).check_every_shape(&rig.device()));
}

fn a_band_keeps_a_pair_at_its_cutoff(rig: Rig) {
    let rng = &mut rng(2);
    let device = rig.device();
    let a = random(rng, ALPHABETS[1], rig.size(1300, 3000));
    // The best alignment runs along the edge of the band.
    let shifted = [&a[100..], &[1; 70]].concat();
    for b in [edited(rng, ALPHABETS[1], &a, 0.03), shifted] {
        for scorer in scorers(&[]) {
            let expected = oracle::score(scorer, &a, &b);
            let at = |cutoff| fuzzy::score_with_cutoff(&device, scorer, &a, &b, cutoff);
            let better =
                if scorer.is_distance() { expected.next_down() } else { expected.next_up() };
            assert_eq!(
                (at(expected), at(better)),
                (Ok(Some(expected)), Ok(reported(scorer, expected, better))),
                "{scorer:?}"
            );
        }
    }
}

#[test]
fn a_cutoff_must_be_on_its_forms_scale() {
    let at = |form, cutoff| {
        fuzzy::score_with_cutoff(
            &Device::cpu(),
            Scorer::Metric(Metric::Indel, form),
            "ab",
            "ab",
            cutoff,
        )
    };
    assert_eq!(refusal(at(Form::NormalizedDistance, 2.0)), "the cutoff must be from 0 to 1, not 2");
    assert_eq!(
        refusal(at(Form::Similarity, -1.0)),
        "the cutoff must be a similarity of 0 or more, not -1"
    );
    assert_eq!(at(Form::NormalizedDistance, -0.0), Ok(Some(0.0)));
    assert_eq!(at(Form::Distance, f64::INFINITY), Ok(Some(0.0)));
    assert_eq!(at(Form::Similarity, f64::INFINITY), Ok(None));
}
