rule data:
    input:
        plan.list_inputs("data"),
    output:
        plan.jobs["data"].outputs,
    log:
        out.get_log_path("data"),
    threads: 1
    resources:
        mem_mb=plan.get_memory_mb,
        runtime=plan.get_minutes,
    message:
        "Preparing the data"
    shell:
        "{JOB} data {log:q}"
