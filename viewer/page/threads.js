// What the thread picker offers.

/**
 * @typedef {object} ThreadGroup
 * @property {string} key
 * @property {string} label
 * @property {Set<number>} threads
 * @property {number} weight
 * @property {boolean} [isMember] Of a group that is listed before it.
 */

/**
 * Each name, costliest first, and after a name that several threads share, each of those.
 * Threads that lack the event are there too, since one may have been chosen under another.
 * @param {import("./profile.js").Profile} profile
 * @param {number} event
 * @returns {{ groups: ThreadGroup[], total: number }}
 */
export function groupThreads(profile, event) {
  /** @type {Map<number, number>} */
  const weights = new Map(profile.threads.map((_, thread) => [thread, 0]));
  let total = 0;
  Array.from(profile.rows.thread).forEach((thread, row) => {
    if (profile.rows.event[row] !== event) return;
    weights.set(thread, (weights.get(thread) ?? 0) + profile.value[row]);
    total += profile.value[row];
  });

  /** @type {Map<string, ThreadGroup[]>} */
  const byName = new Map();
  for (const [thread, weight] of weights) {
    const { name, tid } = profile.threads[thread];
    const label = [name || "(no name)", tid >= 0 ? tid : ""].join(" ").trim();
    const members = byName.get(name) ?? [];
    members.push({ key: String(thread), label, threads: new Set([thread]), weight });
    byName.set(name, members);
  }
  const families = [...byName].map(([name, members]) => familyOf(name, members));
  return { groups: families.sort((a, b) => b[0].weight - a[0].weight).flat(), total };
}

/**
 * @param {string} name
 * @param {ThreadGroup[]} members
 * @returns {ThreadGroup[]}
 */
function familyOf(name, members) {
  if (members.length === 1) return members;
  const all = {
    key: `name:${name}`,
    label: `${name || "(no name)"}, ${members.length} threads`,
    threads: new Set(members.flatMap((member) => [...member.threads])),
    weight: members.reduce((sum, member) => sum + member.weight, 0),
  };
  members.sort((a, b) => b.weight - a.weight);
  for (const member of members)
    Object.assign(member, { label: `\u2003${member.label}`, isMember: true });
  return [all, ...members];
}
