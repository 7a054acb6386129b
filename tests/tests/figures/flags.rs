use super::*;

#[test]
fn labels_alone_keep_the_size_and_style_of_the_page() {
    let flags = [
        "--tag=rollout/ep_rew_mean",
        "--group=seed",
        "--title=T",
        "--y-label=",
        "--legend=DQN=Ours",
    ];
    let svg = svg(plot(&fixture("sb3"), &flags));
    assert!(svg.contains(r#"width="640""#) && !svg.contains("marker"));
    assert_eq!([texts(&svg, "title"), texts(&svg, "y-title")], [vec!["T"], vec![]]);
    assert_eq!(texts(&svg, "legend")[0], "Ours (n = 3)");
}

#[test]
fn each_panel_takes_its_own_scale_and_limits() {
    let svg = svg(two_panels(&["--log-y=2", "--y-limits=0:4", "--y-limits=0.01:100"]));
    assert_eq!(texts(&svg, "y-tick").join(" "), "0 1 2 3 4 0.01 0.1 1 10 100");
}

#[test]
fn abbreviations_keep_their_meaning_beside_the_flags_for_papers() {
    let figure = |flags: &str| svg(plot(&fixture("sb3"), &Vec::from_iter(flags.split(' '))));
    let full =
        figure("--tag=fps --x-limits=0:9 --y-limits=0:5 --group=seed --purge-orphaned-data=0");
    for y in ["--y", "--y-", "--y-l"] {
        assert_eq!(figure(&format!("--tag=fps --x-l=0:9 {y}=0:5 --g=seed --p=0 --c=mean")), full);
    }
    assert_eq!(
        figure("--tag=fps --y-limits=0:1 --y-limits=0:5 --log-y --log-y"),
        figure("--tag=fps --log-y --y-limits=0:5")
    );
}

#[test]
fn mistakes_name_their_cause() {
    for (flags, status, cause) in [
        (&["--panel=train/los"][..], 1, "the nearest are: train/loss"),
        (&["--panel=time/fps"; 11], 2, "up to 12 panels"),
        (&["--panel=a,b,c,d,e,f,g"], 2, "up to 6 tags"),
        (&["--tag=fps"], 2, "cannot be used with"),
        (&["--legend=PPO=x"], 2, "ppo_lr0.003"),
        (&["--x-label=a"; 3], 2, "each of the 2 panels"),
        (&["--ti=absent"], 2, "--time-column is"),
        (&["--log-y=3"], 2, "no panel 3"),
        (&["--size=wide"], 2, "one-column"),
        (&["--size=NaNin"], 2, "from 1.5in"),
        (&["--size=3in", "--width=300"], 2, "cannot be used with"),
        (&["--width=4000", "--height=4000", "--per-row=1", "--format=png"], 1, "too large"),
    ] {
        let output = two_panels(flags).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{flags:?}: {}", stderr(&output));
        assert!(stderr(&output).contains(cause) && output.stdout.is_empty(), "{}", stderr(&output));
    }
}
