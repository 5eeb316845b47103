rule fit:
    input:
        lambda wildcards: plan.list_inputs(f"fit_{wildcards.fit}"),
    output:
        out.get_draws_path("{fit}"),
    log:
        out.get_log_path("fit_{fit}"),
    priority: lambda wildcards: plan.get_fit_priority(wildcards.fit)
    threads: plan.threads
    resources:
        mem_mb=plan.get_memory_mb,
        runtime=plan.get_minutes,
    message:
        "Fitting {wildcards.fit}"
    shell:
        "{JOB} fit_{wildcards.fit:q} {log:q} threads={threads}"
