rule trace_paths:
    """Trace one track from every site. Sites and segments that are in the cache are not traced again."""
    input:
        scene=SCENE,
        masts=MASTS,
        track="<results>/tracks/{kind}/{route}.npz",
    output:
        directory("<results>/paths/{kind}/{route}"),
    log:
        "<logs>/trace_paths/{kind}/{route}.log",
    benchmark:
        "<benchmarks>/trace_paths/{kind}/{route}.tsv"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(2500),
        runtime=growing(15, per_mb=len(plan.masts or ()) or 3 * study.network.sites, of="track"),
        gpu=study.gpus,
    params:
        trace_settings,
    script:
        script_path("trace_paths")


rule build_cube:
    """Apply the antennas to a track's paths."""
    input:
        paths="<results>/paths/{kind}/{route}",
        track="<results>/tracks/{kind}/{route}.npz",
        masts=MASTS,
        cells=CELL_TABLE,
        patterns=plan.patterns,
        tilts=lambda wildcards: TILTS if wildcards.kind == "uav" else [],
    output:
        directory("<results>/cubes/{kind}/{route}.zarr"),
    log:
        "<logs>/build_cube/{kind}/{route}.log",
    benchmark:
        "<benchmarks>/build_cube/{kind}/{route}.tsv"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=1),
        runtime=growing(5, per_mb=0.01),
    params:
        settings("build_cube", "antennas", "tracing", frequency_ghz=study.radio.frequency_ghz),
    script:
        script_path("build_cube")


rule crosscheck:
    """Compare specular gains with Sionna 0.19 on TensorFlow, which is installed for the purpose (2 GB)."""
    input:
        scene=SCENE,
        masts=MASTS,
        tracks=expand("<results>/tracks/ground/{route}.npz", route=plan.slugs("tuned")),
    output:
        "<results>/crosscheck.csv",
    log:
        "<logs>/crosscheck.log",
    benchmark:
        "<benchmarks>/crosscheck.tsv"
    localrule: True
    conda:
        ENV
    threads: 2
    resources:
        mem_mb=growing(8000),
        runtime=growing(60),
    params:
        settings("crosscheck", "tracing", also=["crosscheck/in_old_sionna.py"], frequency_ghz=study.radio.frequency_ghz),
    script:
        script_path("crosscheck")
