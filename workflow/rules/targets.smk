rule all:
    default_target: True
    input:
        [target_file(name) for name in PAPER_RESULTS if study.paper and study.routes],
        "<results>/kpis.csv",


rule kpis:
    input:
        "<results>/kpis.csv",


for result in PAPER_RESULTS:

    rule:
        name:
            result
        input:
            target_file(result),


rule check:
    input:
        target_file("check"),
