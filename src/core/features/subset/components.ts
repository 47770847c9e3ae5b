/** Nodes that all lead to one another, or one node alone. */
export interface Component<T> {
  members: T[];
  cyclic: boolean;
}

/** The strongly connected components of a graph, each after all that it leads to. */
export function components<T>(nodes: Iterable<T>, next: (node: T) => readonly T[]): Component<T>[] {
  const found: Component<T>[] = [];
  const placed = new Set<T>();
  /** Nodes that have been entered but not placed, and where among them each open component starts. */
  const open: T[] = [];
  const places = new Map<T, number>();
  const starts: number[] = [];
  const path: { node: T | undefined; rest: Iterator<T> }[] = [{ node: undefined, rest: [...nodes].values() }];

  while (path.length > 0) {
    const { node, rest } = path.at(-1)!;
    const step = rest.next();
    if (step.done) {
      path.pop();
      if (node === undefined || starts.at(-1) !== places.get(node)) continue;
      const members = open.splice(starts.pop()!);
      for (const member of members) placed.add(member);
      found.push({ members, cyclic: members.length > 1 || next(node).includes(node) });
    } else if (!places.has(step.value)) {
      places.set(step.value, open.length);
      starts.push(open.length);
      open.push(step.value);
      path.push({ node: step.value, rest: next(step.value).values() });
    } else if (!placed.has(step.value)) {
      while (starts.at(-1)! > places.get(step.value)!) starts.pop();
    }
  }
  return found;
}
