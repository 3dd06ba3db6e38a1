//! One device serves many threads, and its objects may go anywhere in any order.

use std::thread;

use warpwright::DeviceOptions;

use super::Objects;
use crate::rig::Rig;

on_every_backend!(
    eight_threads_at_once,
    dropped_in_any_order_on_any_thread,
    create_and_drop_leaks_nothing
);

fn eight_threads_at_once(rig: Rig) {
    let device = &rig.device();
    let shared = &Objects::new(device, 5000).unwrap();
    let work = |thread: u32| {
        for round in 0..rig.size(3, 40) as u32 {
            Objects::new(device, 2 + 300 * thread + round).unwrap().check().unwrap();
            assert_eq!(shared.map.get([thread]).unwrap().to_vec().unwrap(), [Some(thread + 1)]);
        }
    };
    thread::scope(|scope| (0..8).for_each(|thread| _ = scope.spawn(move || work(thread))));
}

fn dropped_in_any_order_on_any_thread(rig: Rig) {
    for last in 0..4 {
        let mut objects =
            thread::spawn(move || Objects::new(&rig.fresh(DeviceOptions::new()), 100).unwrap())
                .join()
                .unwrap();
        objects.check().unwrap();
        let Objects { map, sequences, graph, mut sampler, .. } = objects;
        let mut uses: Vec<Box<dyn FnOnce() + Send>> = vec![
            Box::new(move || assert_eq!(map.last().unwrap(), Some((99, 100)))),
            Box::new(move || {
                assert_eq!(
                    warpwright::lcs::scores(sequences.device(), &sequences, &sequences).unwrap()[0]
                        .lcs,
                    100
                )
            }),
            Box::new(move || {
                assert_eq!(graph.gather([1], [7_u8; 101], 1).unwrap().to_vec().unwrap(), [7])
            }),
            Box::new(move || assert_eq!(sampler.sample([0], 0).unwrap().nodes.len(), 3)),
        ];
        uses.rotate_left(last);
        uses.into_iter().for_each(|last_use| thread::spawn(last_use).join().unwrap());
    }
}

fn create_and_drop_leaks_nothing(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let rounds = if rig == Rig::Cpu { 10_000 } else { rig.size(50, 1000) };
    for round in 0..rounds as u32 {
        Objects::new(&device, 2 + round % 70).unwrap().check().unwrap();
    }
    assert_eq!(device.memory_in_use(), 0);
}
