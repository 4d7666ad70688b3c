"""The benchmark's results as text and as an SVG chart."""

import statistics

# How far a window's mean loss may lie from netkiln's, as a share of it.
LOSS_TOLERANCE = 0.1


def summarize(entries, plan):
    """Adds the derived figures to each contestant's measurements. netkiln comes first."""
    ours = entries[0]
    for entry in (entry for entry in entries if "failure" not in entry):
        rounds = entry["step_seconds"]
        median = entry["median_seconds"] = statistics.median(rounds)
        entry["spread"] = (max(rounds) - min(rounds)) / median
        entry["ratio"] = median / ours["median_seconds"]
        if "first_window_seconds" in entry:
            first = entry.pop("first_window_seconds")
            entry["warm_up_seconds"] = max(0, first - plan["window"] * median)
        if plan["generates"]:
            entry["is_sound"] = entry["text"] == ours["text"]
            continue
        gaps = [abs(a / b - 1) for a, b in zip(entry["losses"], ours["losses"], strict=True)]
        entry["loss_gap"] = max(gaps)
        entry["is_sound"] = (all(gap < LOSS_TOLERANCE for gap in gaps)
                             and entry["losses"][-1] < entry["losses"][0])


def is_own_variant(entry):
    return entry["peer"].startswith("netkiln ")


def best_of_each(entries):
    """Each peer's fastest variant, of those that computed what netkiln did."""
    sound = [entry for entry in entries if entry.get("is_sound") and not is_own_variant(entry)]
    fastest = {}
    for entry in sorted(sound, key=lambda entry: entry["median_seconds"]):
        fastest.setdefault(entry["peer"], entry)
    return {entry["peer"]: fastest[entry["peer"]] for entry in sound}


def soundness(entry):
    if "text" in entry:
        return "the same" if entry["is_sound"] else "ANOTHER"
    return (f"{entry['losses'][0]:.4f} → {entry['losses'][-1]:.4f}, {entry['loss_gap']:.1%}"
            f"{'' if entry['is_sound'] else '  DOES NOT FALL ALIKE'}")


def print_workload(name, entries, zeros):
    check = "likeliest text" if "text" in entries[0] else "loss, and its largest gap from netkiln's"
    print(f"\n{name:20} {'µs a step':>10} {'spread':>7} {'ratio':>7} {'memory':>8} "
          f"{'warm-up':>8}  {check}")
    for entry in entries:
        if "failure" in entry:
            print(f"  {entry['name']:18} failed: {entry['failure']}")
            continue
        warm_up = f"{entry['warm_up_seconds']:.1f} s" if "warm_up_seconds" in entry else "-"
        print(f"  {entry['name']:18} {entry['median_seconds'] * 1e6:10,.1f} {entry['spread']:7.1%} "
              f"{entry['ratio']:6.2f}× "
              f"{entry['peak_bytes'] / 1e6:5.0f} MB {warm_up:>8}  {soundness(entry)}")
    if zeros:
        print(f"  zeros: {zeros['inputs']:.0%} of the products' inputs, "
              f"{zeros['gradients']:.0%} of their gradients")
    for entry in (entry for entry in entries if "reached" in entry):
        reached = entry["reached"]
        print(f"  {entry['name']:18} from start to exit, {reached['seconds']:.1f} s to a test "
              f"accuracy of {reached['accuracy']}, in epoch {reached['epochs']}")


def speed_cells(ours, peers):
    """A step's time, and PyTorch's and the fastest peer's over that."""
    if not ours or not ours.get("is_sound"):
        return ["-"] * 3
    seconds = ours["median_seconds"]
    fastest = min(peers.values(), key=lambda entry: entry["ratio"], default=None)
    return [f"{seconds * 1e6:,.1f}",
            f"{peers['pytorch']['median_seconds'] / seconds:.2f}×" if "pytorch" in peers else "-",
            f"{fastest['median_seconds'] / seconds:.2f}× ({fastest['name']})" if fastest else "-"]


def print_summary(workloads):
    print("\n| workload | f32: µs a step | against PyTorch | against the fastest peer | "
          "int16: µs a step | against PyTorch | against the fastest peer | "
          "zeros in inputs, gradients | portable's time | against one thread | bf16 against f32 |\n"
          + "|---" * 11 + "|")
    for name, workload in workloads.items():
        entries = {entry["name"]: entry for entry in workload["contestants"]}
        peers = best_of_each(workload["contestants"][1:])
        speeds = [cell for ours in ("netkiln", "netkiln int16")
                  for cell in speed_cells(entries.get(ours), peers)]
        ratios = {entry["name"]: entry.get("ratio") for entry in workload["contestants"]}
        own = [f"{ratio ** power:.2f}×" if (ratio := ratios.get(f"netkiln {variant}")) else "-"
               for variant, power in (("portable", 1), ("one_thread", 1), ("bf16", -1))]
        zeros = ", ".join(f"{share:.0%}" for share in (workload["zeros"] or {}).values()) or "-"
        print(f"| {name} | {' | '.join([*speeds, zeros, *own])} |")


def three_digits(number):
    return f"{float(f'{number:.3g}'):,.10g}"


def chart(results):
    """A bar for each peer's best variant. Each workload's fastest fills the width."""
    colours = {"netkiln": "#d55e00", "pytorch": "#0072b2", "jax": "#009e73",
               "tensorflow": "#8c8c8c"}
    left, width, row = 230, 400, 17
    parts = ['<text x="12" y="24" font-size="15" font-weight="bold">Steps a second on '
             f'{results["threads"]} threads ({results["peak"]["vectors"]})</text>']
    y = 44
    for name, workload in results["workloads"].items():
        best = best_of_each(workload["contestants"])
        parts.append(f'<text x="12" y="{y + 12}" font-weight="bold">{name}</text>')
        for peer, entry in best.items():
            length = width * min(other["ratio"] for other in best.values()) / entry["ratio"]
            parts += [
                f'<text x="{left - 6}" y="{y + 12}" text-anchor="end">{entry["name"]}</text>',
                f'<rect x="{left}" y="{y + 2}" width="{length:.1f}" height="{row - 4}" '
                f'fill="{colours[peer]}"/>',
                f'<text x="{left + length + 6:.1f}" y="{y + 12}">'
                f'{three_digits(1 / entry["median_seconds"])}</text>']
            y += row
        y += 12
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{y}" '
                      f'viewBox="0 0 720 {y}" font-family="sans-serif" font-size="12" fill="#222">',
                      f'<rect width="720" height="{y}" fill="white"/>', *parts, "</svg>\n"])
