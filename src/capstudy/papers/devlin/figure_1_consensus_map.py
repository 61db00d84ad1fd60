"""One image's pool of captions in two dimensions (Devlin et al., Figure 1)."""

from capstudy.analysis.results import Results, picture_files
from capstudy.report.cards import show_picture
from capstudy.report.figure import GREEN, INK, MUTED, ORANGE, Chart, canvas, wrapped
from capstudy.report.target import Target, unless
from capstudy.study.plan import Plan
from capstudy.systems.retrieval.stored import CONSENSUS_EXAMPLE, GRID_CHOICE
from capstudy.systems.retrieval.system import Consensus

TITLE = "The consensus of an image's candidate captions"
_ROLES = {
    "other": ("#BBBBBB", "o", 9, "Other candidates"),
    "voter": (GREEN, "s", 11, "Its m most similar"),
    "consensus": (ORANGE, "*", 190, "Consensus"),
}


def reads(plan: Plan) -> list[str]:
    return [plan.paths.consensus_example(), plan.paths.grid_choice(), *picture_files(plan)]


def figure(results: Results) -> Chart:
    pool = results.table(results.paths.consensus_example(), CONSENSUS_EXAMPLE)
    choice, image_id = (
        results.record(results.paths.grid_choice(), GRID_CHOICE),
        pool["image_id"].iloc[0],
    )
    drawing = canvas(3.9)
    panels = drawing.subplot_mosaic("PM;TM", width_ratios=[1, 1.6], height_ratios=[1, 1.2])
    show_picture(panels["P"], results.pictures([image_id]).get(image_id))
    plane = panels["M"]
    for role, (colour, marker, size, label) in _ROLES.items():
        points, edge = pool[pool["role"] == role], INK if role == "consensus" else "none"
        plane.scatter(
            points["x"],
            points["y"],
            size,
            colour,
            marker=marker,
            edgecolors=edge,
            linewidths=0.5,
            label=label,
        )
    plane.set(xticks=[], yticks=[])
    plane.spines[:].set_visible(False)
    plane.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, markerscale=0.8, columnspacing=1
    )

    extremes = [pool[axis].idxmin() for axis in "xy"] + [pool[axis].idxmax() for axis in "xy"]
    consensus = pool.index[pool["role"] == "consensus"][0]
    lines = [wrapped(f"\u2605  {pool.at[consensus, 'caption']}", 2.5, 7, 3)]
    for number, row in enumerate((row for row in dict.fromkeys(extremes) if row != consensus), 1):
        point = pool.at[row, "x"], pool.at[row, "y"]
        plane.annotate(str(number), point, (4, 3), textcoords="offset points", weight="bold")
        lines.append(wrapped(f"{number}  {pool.at[row, 'caption']}", 2.5, 7, 3))
    panels["T"].set_axis_off()
    panels["T"].text(0, 1, "\n\n".join(lines), size=7, va="top", color=MUTED, in_layout=False)
    k, available = choice["k"], results.plan.manifest.counts["train"]
    nearest = f"Its k = {k} nearest" if k <= available else f"With k = {k}, all the"
    note = (
        f"A seeded choice among the test images. {nearest} training images "
        f"give {len(pool)} captions, and m = {choice['m']}. Classical scaling places similar "
        "captions near each other; the outermost are numbered."
    )
    return Chart(TITLE, drawing, pool, [note])


TARGET = Target(
    name="consensus_map",
    title=TITLE,
    lack=unless(lambda plan: plan.systems.of(Consensus), "The system knn is not in this study."),
    reads=reads,
    settings=(),
    figure=figure,
)
