rule plot_check:
    """Draw the inputs, before anything is traced."""
    input:
        place=PLACE,
        masts=MASTS,
        cells=CELL_TABLE,
        routes=expand("<results>/tracks/ground/{route}.npz", route=plan.routes),
    output:
        png=report("<results>/figures/check.png", caption="../report/map.rst", category="Figures"),
        pdf="<results>/figures/check.pdf",
        csv="<results>/figures/check.csv",
    log:
        "<logs>/plot_check.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        map_settings(),
    script:
        script_path("plot_map")


rule plot_fig1:
    """Draw buildings, streets, sites and the strongest site."""
    input:
        place=PLACE,
        masts=MASTS,
        cells=CELL_TABLE,
        routes=expand("<results>/cubes/ground/{route}.zarr", route=plan.routes),
    output:
        png=report("<results>/figures/fig1.png", caption="../report/map.rst", category="Figures"),
        pdf="<results>/figures/fig1.pdf",
        csv="<results>/figures/fig1.csv",
    log:
        "<logs>/plot_fig1.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        map_settings(),
    script:
        script_path("plot_map")


rule plot_tilts:
    """Draw the tilts, and rates before and after."""
    input:
        TILTS,
    output:
        png=report("<results>/figures/tilts.png", caption="../report/figure.rst", category="Figures"),
        pdf="<results>/figures/tilts.pdf",
        csv="<results>/figures/tilts.csv",
    log:
        "<logs>/plot_tilts.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings("plot_tilts", "budget_note"),
    script:
        script_path("plot_tilts")


rule plot_figure:
    """Draw one figure from the evaluations."""
    input:
        evaluations_for,
    output:
        png=report("<results>/figures/{result}.png", caption="../report/figure.rst", category="Figures"),
        pdf="<results>/figures/{result}.pdf",
        csv="<results>/figures/{result}.csv",
    log:
        "<logs>/plot_figure/{result}.log",
    wildcard_constraints:
        result="|".join(FIGURES),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=4),
        runtime=growing(5),
    params:
        settings("present", "budget_note", experiments=EXPERIMENTS),
    script:
        script_path("present")


rule write_table:
    """Write one table from the evaluations."""
    input:
        evaluations_for,
    output:
        md=report("<results>/tables/{result}.md", caption="../report/table.rst", category="Tables"),
        csv="<results>/tables/{result}.csv",
    log:
        "<logs>/write_table/{result}.log",
    wildcard_constraints:
        result="|".join(TABLES),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=4),
        runtime=growing(5),
    params:
        settings("present", "budget_note", experiments=EXPERIMENTS),
    script:
        script_path("present")


rule collect_kpis:
    """Gather every method's test-episode counts."""
    input:
        all_evaluations(),
    output:
        report("<results>/kpis.csv", caption="../report/table.rst", category="Tables"),
    log:
        "<logs>/collect_kpis.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000, per_mb=4),
        runtime=growing(5),
    params:
        settings("collect_kpis"),
    script:
        script_path("collect_kpis")
