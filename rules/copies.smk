# Each costly rule, which is one that has a benchmark, has a twin that copies its outputs from an
# equal job. So the points of a sweep, replicates and studies share all the work that they can.

from capstudy.graph.rules import COPY, plain_name

COSTLY = [each for each in workflow.rules if each.benchmark and "study" in each.wildcard_names]

# Copies are made by the process that runs the graph, so a cluster job needs none of these rules.
for costly in COSTLY if KEYED else ():
    twin = COPY + plain_name(workflow, costly)

    rule:
        name:
            twin
        input:
            unpack(partial(KEYED.originals, costly)),
        output:
            [update(str(file)) if "update" in file.flags else str(file) for file in costly.output],
        log:
            list(map(str, costly.log)),
        localrule: True
        script:
            "../workflow/scripts/copy_outputs.py"

    workflow.ruleorder(twin, twin.removeprefix(COPY))
