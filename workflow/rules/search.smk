rule search_tilts:
    """Tilt the antennas for ground users and UAV corridors."""
    input:
        users="<results>/tracks/users/area.npz",
        user_paths="<results>/paths/users/area",
        corridors=expand("<results>/tracks/uav/{route}.npz", route=plan.slugs("tuned")),
        corridor_paths=expand("<results>/paths/uav/{route}", route=plan.slugs("tuned")),
        masts=MASTS,
        cells=CELL_TABLE,
        patterns=plan.patterns,
    output:
        TILTS,
    log:
        "<logs>/search_tilts.log",
    benchmark:
        "<benchmarks>/search_tilts.tsv"
    priority: 5
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=2),
        runtime=growing(5, per_mb=0.01),
    params:
        settings("search_tilts", "tilts", "antennas", "radio", "turbo", seed=study.seeds[0]),
    script:
        script_path("search_tilts")


rule search_baselines:
    """The best uniform setting with and without a return ban, random search and direct search."""
    input:
        search=episodes_for("search"),
        selection=episodes_for("selection"),
    output:
        uniform="<results>/searches/{case}/{objective}-w{w_pp}/{tuned_for}/uniform.npz",
        ban="<results>/searches/{case}/{objective}-w{w_pp}/{tuned_for}/ban.npz",
        random=expand(
            "<results>/searches/{case}/{objective}-w{w_pp}/{tuned_for}/random-{seed}.npz",
            seed=study.seeds,
            allow_missing=True,
        ),
        direct=expand(
            "<results>/searches/{case}/{objective}-w{w_pp}/{tuned_for}/direct-{seed}.npz",
            seed=study.seeds,
            allow_missing=True,
        ),
    log:
        "<logs>/search_baselines/{case}/{objective}-w{w_pp}/{tuned_for}.log",
    benchmark:
        "<benchmarks>/search_baselines/{case}/{objective}-w{w_pp}/{tuned_for}.tsv"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=1.5),
        runtime=growing(5, per_mb=0.02),
    params:
        search_settings("search_baselines", seeds=study.seeds),
    script:
        script_path("search_baselines")


rule search_bayesian:
    """One run of TuRBO, of a global GP or of a transfer arm."""
    input:
        search=episodes_for("search"),
        selection=episodes_for("selection"),
        source=transfer_source,
    output:
        "<results>/searches/{case}/{objective}-w{w_pp}/{tuned_for}/{method}-{seed}.npz",
    log:
        "<logs>/search_bayesian/{case}/{objective}-w{w_pp}/{tuned_for}/{method}-{seed}.log",
    benchmark:
        "<benchmarks>/search_bayesian/{case}/{objective}-w{w_pp}/{tuned_for}/{method}-{seed}.tsv"
    wildcard_constraints:
        method="|".join(["turbo", "gp", *TRANSFER_ARMS]),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1200, per_mb=1.5),
        runtime=growing(5, per_mb=0.005),
    params:
        search_settings("search_bayesian"),
    script:
        script_path("search_bayesian")


rule train_ppo:
    """One PPO run. Give it more threads to sample on Ray env runners."""
    input:
        search=episodes_for("search"),
        selection=episodes_for("selection"),
        source=transfer_source,
    output:
        "<results>/policies/{case}/{objective}-w{w_pp}/{tuned_for}/{method}-{seed}.npz",
    log:
        "<logs>/train_ppo/{case}/{objective}-w{w_pp}/{tuned_for}/{method}-{seed}.log",
    benchmark:
        "<benchmarks>/train_ppo/{case}/{objective}-w{w_pp}/{tuned_for}/{method}-{seed}.tsv"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1500, per_mb=1.5),
        runtime=growing(10, per_mb=0.01),
        gpu=study.gpus,
    params:
        ppo_settings,
    script:
        script_path("train_ppo")


rule evaluate_fixed:
    """Score the methods that need no search: set-1, set-5, never, and the study's policies."""
    input:
        tests=test_episodes,
        cells=CELL_TABLE if study.policies else [],
        pairs=given("pairs"),
        policies=plan.policy_files,
    output:
        "<results>/evaluations/{case}/fixed.npz",
    log:
        "<logs>/evaluate_fixed/{case}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=1),
        runtime=growing(5, per_mb=0.01),
    params:
        settings("evaluate_fixed", "handover", "link", policies=plan.policies, assumed=SETTINGS["tune"]["assumed"]),
    script:
        script_path("evaluate_fixed")


rule evaluate:
    """Score a group of searches or policies on the test episodes."""
    input:
        found=contenders,
        tests=test_episodes,
    output:
        "<results>/evaluations/{case}/{objective}-w{w_pp}/{tuned_for}/{family}.npz",
    log:
        "<logs>/evaluate/{case}/{objective}-w{w_pp}/{tuned_for}/{family}.log",
    wildcard_constraints:
        family="searches|transfer|gp|ppo",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=1),
        runtime=growing(5, per_mb=0.01),
    params:
        settings("evaluate", "handover", "link"),
    script:
        script_path("evaluate")
