rule check:
    input:
        target_file("check") if study.routes else [],
        RECORDING if study.logs else [],


rule tune:
    input:
        "<results>/tune/changes.csv",
        "<results>/tune/tradeoff.png",


rule report:
    input:
        "<results>/report.html",


rule kpis:
    input:
        "<results>/kpis.csv",


for result in PAPER_RESULTS if study.routes else []:

    rule:
        name:
            result
        input:
            target_file(result),
