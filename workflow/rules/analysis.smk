rule reference:
    input:
        plan.list_inputs("reference"),
    output:
        plan.jobs["reference"].outputs,
    log:
        out.get_log_path("reference"),
    threads: 1
    resources:
        mem_mb=plan.get_memory_mb,
        runtime=plan.get_minutes,
    message:
        "Computing the exact posterior"
    shell:
        "{JOB} reference {log:q}"


rule tables:
    input:
        plan.list_inputs("tables"),
    output:
        plan.jobs["tables"].outputs,
    log:
        out.get_log_path("tables"),
    threads: 1
    resources:
        mem_mb=plan.get_memory_mb,
        runtime=plan.get_minutes,
    message:
        "Summarising and judging the fits"
    shell:
        "{JOB} tables {log:q}"
