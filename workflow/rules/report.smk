rule chapter:
    input:
        lambda wildcards: plan.list_inputs(f"chapter_{wildcards.chapter}"),
    output:
        directory(out.get_chapter_directory("{chapter}")),
    log:
        out.get_log_path("chapter_{chapter}"),
    priority: lambda wildcards: int(wildcards.chapter != "model")  # the shortest goes last
    threads: 1
    resources:
        mem_mb=plan.get_memory_mb,
        runtime=plan.get_minutes,
    message:
        "Drawing the {wildcards.chapter} figures"
    shell:
        "{JOB} chapter_{wildcards.chapter} {log:q}"


rule report:
    input:
        plan.list_inputs("report"),
    output:
        plan.jobs["report"].outputs,
    log:
        out.get_log_path("report"),
    threads: 1
    resources:
        mem_mb=plan.get_memory_mb,
        runtime=plan.get_minutes,
    message:
        "Writing the report"
    shell:
        "{JOB} report {log:q}"
