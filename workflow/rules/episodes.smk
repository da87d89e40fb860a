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
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        episode_settings,
    script:
        script_path("build_episodes")
