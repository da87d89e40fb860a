rule build_episodes:
    """Drive the lanes of one split at one speed, and filter what the UEs measure."""
    input:
        lambda wildcards: expand("<results>/cubes/{{case}}/{route}.zarr", route=plan.slugs(wildcards.routes)),
    output:
        "<results>/episodes/{case}/{routes}-{split}-{speed}.npz",
    log:
        "<logs>/build_episodes/{case}/{routes}-{split}-{speed}.log",
    benchmark:
        "<benchmarks>/build_episodes/{case}/{routes}-{split}-{speed}.tsv"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=1),
        runtime=growing(5, per_mb=0.01),
    params:
        episode_settings,
    script:
        script_path("build_episodes")


rule split_logs:
    """Put the logs on a clock, and deal blocks of time to search, selection and test."""
    input:
        plan.logs,
    output:
        splits=expand("<results>/episodes/logs/tuned-{split}.npz", split=SPLITS),
        whole="<results>/episodes/logs/whole.npz",
        recording=RECORDING,
    log:
        "<logs>/split_logs.log",
    benchmark:
        "<benchmarks>/split_logs.tsv"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=25),
        runtime=growing(5, per_mb=0.02),
    params:
        settings("split_logs", "log_reading", "measurement", "radio", "handover", seed=study.episodes.seed),
    script:
        script_path("split_logs")


rule place_logs:
    """Find the spots where the model can be compared with the logs."""
    input:
        logs=plan.logs,
        place=PLACE,
    output:
        track="<results>/tracks/logged/spots.npz",
        measured="<results>/tracks/logged/measured.npz",
    log:
        "<logs>/place_logs.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=25),
        runtime=growing(5, per_mb=0.02),
    params:
        settings("place_logs", "log_reading"),
    script:
        script_path("place_logs")


rule calibrate:
    """Compare modelled and measured RSRP."""
    input:
        cube="<results>/cubes/logged/spots.zarr",
        measured="<results>/tracks/logged/measured.npz",
    output:
        csv="<results>/tune/calibration.csv",
        stored="<results>/tune/calibration.npz",
    log:
        "<logs>/calibrate.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings("calibrate", "radio"),
    script:
        script_path("calibrate")
