rule batch:
    output:
        out.batches / "{fit}/{cell}/{key}/{first}-{last}.timeout{timeout}.parquet",
    log:
        out.get_log_path("batch_{fit}_{cell}_{first}-{last}_{key}_{timeout}"),
    threads: 1
    resources:
        mem_mb=plan.get_memory_mb,
        runtime=plan.get_minutes,
    message:
        "Fitting {wildcards.fit} to replicates {wildcards.first} to {wildcards.last} of cell {wildcards.cell}"
    shell:
        "{JOB} batch_{wildcards.fit:q} {log:q} cell={wildcards.cell} output={output:q}"


rule performance:
    input:
        plan.list_batches,
        plan.list_inputs("performance"),
    output:
        plan.jobs["performance"].outputs,
    log:
        out.get_log_path("performance"),
    threads: 1
    resources:
        mem_mb=plan.get_memory_mb,
        runtime=plan.get_minutes,
    message:
        "Measuring the fits' performance"
    shell:
        "{JOB} performance {log:q}"


rule simulation_report:
    input:
        plan.list_inputs("report"),
    output:
        out.page,
        out.markdown,
        out.outcome,
        directory(out.get_chapter_directory("simulation")),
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
