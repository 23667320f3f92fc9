"""Distances and DTW by their definitions, in float64, sharing nothing with the kernel."""

import math

import numpy as np


def distance_matrix(queries, archive, distance, floor):
    q, t = queries.astype(float)[:, None], archive.astype(float)[None]
    if distance == "log_inner":
        return -np.log(np.maximum((q * t).sum(-1), floor))
    if distance == "penalty":
        return (0 * q + t).sum(-1)
    if distance == "cosine":
        norms = np.linalg.norm(q, axis=-1) * np.linalg.norm(t, axis=-1)
        return 1 - (q * t).sum(-1) / np.where(norms > 0, norms, 1)
    log_ratio = np.log(np.maximum(q, floor)) - np.log(np.maximum(t, floor))
    return ((q if distance == "kl" else q - t) * log_ratio).sum(-1)


def least_means(d, band=math.inf):
    """{end: least mean} over paths from the corner to the last row, kept apart by their length."""
    rows, columns = d.shape
    none = np.full(rows + columns, np.inf)
    sums = {(-1, -1): np.r_[0, none[1:]]}
    for i in range(rows):
        for j in range(max(0, i - band), min(columns, i + band + 1)):
            before = [sums.get(cell, none) for cell in [(i - 1, j), (i, j - 1), (i - 1, j - 1)]]
            sums[i, j] = np.r_[np.inf, np.min(before, axis=0)[:-1] + d[i, j]]
    lengths = np.arange(1, rows + columns)
    return {j + 1: (s[1:] / lengths).min() for (i, j), s in sums.items() if i == rows - 1}


def window_costs(d, band, step):
    """{(start, end): cost} of every window and ending."""
    return {
        (start, start + end): cost
        for start in range(0, d.shape[1], step)
        for end, cost in least_means(d[:, start : start + len(d) + band], band).items()
    }


def slope_costs(d):
    """{(start, end): cost}, by walking every path: steps of 0, 1 or 2 frames, 0 between two 1s."""
    costs = {}

    def walk(start, i, j, total, last_step):
        if j >= d.shape[1]:
            return
        total += d[i, j]
        if i == len(d) - 1:
            costs[start, j + 1] = min(costs.get((start, j + 1), np.inf), total / len(d))
            return
        for step in (1,) if last_step == 0 else (0, 1, 2):
            walk(start, i + 1, j + step, total, step)

    for start in range(d.shape[1]):
        walk(start, 0, start, 0.0, None)
    return costs


def whole_costs(d):
    return {(0, d.shape[1]): least_means(d)[d.shape[1]]}


def non_overlapping(hits):
    """Greedy choice among (start, end, cost), trimming what is covered by at most a quarter."""
    taken, kept = set(), []
    for start, end, cost in sorted(hits, key=lambda hit: (hit[2], hit[0])):
        run = []
        for frame in range(start, end):
            if frame not in taken:
                run.append(frame)
            elif run:
                break
        if len(run) >= 0.75 * (end - start):
            taken.update(run)
            kept.append((run[0], run[-1] + 1, cost))
    return sorted(kept)
