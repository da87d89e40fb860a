rule download_map:
    """Fetch the area's buildings and streets, once."""
    output:
        "<resources>/map.osm",
    log:
        "<logs>/download_map.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        download_settings(),
    script:
        script_path("download")


rule download_terrain:
    """Fetch the area's elevation, once."""
    output:
        "<resources>/terrain.tif",
    log:
        "<logs>/download_terrain.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        download_settings(),
    script:
        script_path("download")


if study.scene and not study.map:

    rule survey_scene:
        """Measure the ground and roofs of a scene that has no map."""
        input:
            SCENE,
        output:
            PLACE,
        log:
            "<logs>/survey_scene.log",
        conda:
            ENV
        threads: 1
        resources:
            mem_mb=growing(2000),
            runtime=growing(5),
        params:
            settings("survey_scene", "area"),
        script:
            script_path("survey_scene")

else:

    rule build_place:
        """Turn the map into ground, buildings and streets in scene coordinates."""
        input:
            map=MAP,
            terrain=TERRAIN,
        output:
            PLACE,
        log:
            "<logs>/build_place.log",
        conda:
            ENV
        threads: 1
        resources:
            mem_mb=growing(2000),
            runtime=growing(5),
        params:
            settings("build_place", "area", "buildings"),
        script:
            script_path("build_place")


rule build_blend:
    """Raise the buildings in Blender. To edit the result, copy it and name the copy as `scene`."""
    input:
        PLACE,
    output:
        "<results>/scene/scene.blend",
    log:
        "<logs>/build_blend.log",
    benchmark:
        "<benchmarks>/build_blend.tsv"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(5),
    params:
        settings("build_blend", also=["scene/in_blender.py"]),
    script:
        script_path("build_blend")


rule export_scene:
    """Export the .blend for Mitsuba."""
    input:
        given("scene", "<results>/scene/scene.blend"),
    output:
        directory("<results>/scene/mitsuba"),
    log:
        "<logs>/export_scene.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(5),
    params:
        settings("export_scene", also=["scene/in_blender.py"], slab_m=study.buildings.slab_m),
    script:
        script_path("export_scene")


rule place_stand_in:
    """Place the stand-in network of a study without a cell table."""
    input:
        PLACE,
    output:
        "<results>/network/stand-in.csv",
    log:
        "<logs>/place_stand_in.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings("place_stand_in", "network"),
    script:
        script_path("place_stand_in")


rule place_masts:
    """Put the masts in scene coordinates. Positions come as a param, so that other edits retrace nothing."""
    input:
        place=PLACE,
        cells=[] if plan.masts else CELL_TABLE,
    output:
        MASTS,
    log:
        "<logs>/place_masts.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings("place_masts", masts=plan.masts, source=study.cells),
    script:
        script_path("place_masts")


rule build_track:
    """Lay a route's lanes, on the ground or in the air."""
    input:
        place=PLACE,
        route=lambda wildcards: plan.routes[wildcards.route].file or [],
    output:
        "<results>/tracks/{case}/{route}.npz",
    log:
        "<logs>/build_track/{case}/{route}.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        track_settings,
    script:
        script_path("build_track")


rule place_users:
    """Spread the tilt search's ground users along the streets."""
    input:
        place=PLACE,
        routes=[route.file for route in plan.routes.values() if route.file],
    output:
        "<results>/tracks/users/area.npz",
    log:
        "<logs>/place_users.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        settings("place_users", users=study.tilts.users, height_m=study.lanes.height_m),
    script:
        script_path("place_users")
