// Decides every wanted object, each after those whose replies its body may need.
import { DEPENDS_ON } from "../../model/format.js";
import { labelOf, type InputError } from "../../model/decode/input-error.js";
import { NONE, childPath, compareText } from "../../model/json/json.js";
import { formatPlace } from "../../model/decode/read-objects.js";
import { describe, keyOf, sameIdentity } from "../../model/ref.js";
import { holdsData } from "../choices.js";
import type { Context } from "../context.js";
import { sortByNeeds } from "../graph/sort.js";
import { dependsOnLinks, ownerOf } from "../links/declared.js";
import type { Link } from "../links/link.js";
import { linksOf, type Neighbours } from "../links/links.js";
import { planFragment, type FragmentPlan } from "../owner/fragment.js";
import { Stamps } from "../rules/stamps.js";
import { decide, type Decision } from "./decide.js";
import type { Member, Wanted } from "./member.js";
import type { Surroundings } from "../surroundings.js";

export interface Linked extends Decision {
  readonly links: readonly Link[];
}

export interface Members {
  readonly decisions: readonly Linked[];
  readonly fragment: FragmentPlan;
}

interface Node {
  readonly member: Member;
  readonly links: readonly Link[];
}

export function planMembers(around: Surroundings): Members {
  const { context, wanted, draft } = around;
  const stamps = context.desired.stamps && new Stamps(around);
  const neighbours: Neighbours = {
    get: (identity) => wanted.byIdentity.get(identity)?.manifest,
    ofKind: (groupKind, namespace) => wanted.byIdentity.ofKind(groupKind, namespace).map(({ manifest }) => manifest),
  };
  const nodes: Node[] = [];
  for (const member of wanted.all) {
    checkDeclaredLinks(member, context);
    const links = linksOf(member.manifest, member.type, neighbours, context);
    nodes.push({ member, links: stamps?.withSources(member, links) ?? links });
  }

  let fragment: FragmentPlan | undefined;
  const decisions: Linked[] = [];
  for (const { member, links } of inOrder(nodes, wanted, context)) {
    const fillings = stamps?.fillings(member) ?? NONE;
    const { live, task, needsTeardown } =
      member === wanted.fragment ? (fragment = planFragment(fillings, around)) : decide(member, fillings, around);
    if (task !== undefined) draft.add(task, draft.writes);
    decisions.push({ member, live, task, needsTeardown, links });
  }
  if (fragment === undefined) {
    fragment = planFragment([], around);
    if (fragment.task !== undefined) draft.add(fragment.task, draft.writes);
  }
  stamps?.tieSources();
  return { decisions, fragment };
}

const binds = ({ bond }: Link): boolean => bond.strength === "hard" && !bond.presenceSuffices;
const isBound = ({ links }: Node): boolean => links.some(binds);

/** Most members need only their Namespace or CRD, which give a body no value and seldom need anything themselves. */
function inOrder(nodes: readonly Node[], wanted: Wanted, context: Context): readonly Node[] {
  const bound = nodes.filter(isBound);
  if (bound.length === 0) return nodes;
  const canCycleThroughContainers = bound.some(({ member }) => holdsData(member));
  const free = canCycleThroughContainers ? [] : nodes.filter((node) => !isBound(node));
  const sorting = canCycleThroughContainers ? nodes : bound;

  const byMember = new Map(sorting.map((node) => [node.member, node]));
  const needsOf = ({ links }: Node): Node[] =>
    links.flatMap((link) => {
      // The owner is there before any member, so naming it orders nothing.
      const member = link.bond.strength === "hard" ? wanted.byIdentity.get(link) : undefined;
      return (member !== undefined && member !== wanted.fragment && byMember.get(member)) || [];
    });
  let reported = 0;
  const sorted = sortByNeeds(sorting, needsOf, (cycle) => {
    if (reported++ < MAX_CYCLES_SHOWN) context.errors.push(cycleError(cycle().map(({ member }) => member)));
  });
  return free.concat(sorted);
}

const MAX_CYCLES_SHOWN = 5;
const MAX_CYCLE_LENGTH_SHOWN = 20;

function cycleError(cycle: readonly Member[]): InputError {
  const keys = cycle.map(keyOf);
  const start = keys.indexOf(keys.toSorted(compareText)[0] ?? "");
  const members = [...cycle.slice(start), ...cycle.slice(0, start)];
  const shown = members.slice(0, MAX_CYCLE_LENGTH_SHOWN);
  const names = [
    ...shown.map(describe),
    ...(shown.length < members.length ? [`${members.length - shown.length} more`] : []),
  ];
  return {
    code: "cycle",
    at: shown.map(({ place }) => formatPlace(place)),
    object: names[0],
    cause: `these objects form a cycle, each needing the next: ${[...names, names[0]].join(" -> ")}`,
    remedy: "Remove one of the depends-on annotations, ownerReferences or dependencies that close it.",
  };
}

function checkDeclaredLinks(member: Member, context: Context): void {
  const { manifest, place, namespace } = member;
  const { annotations, ownerReferences } = manifest.metadata;
  if (annotations === undefined && ownerReferences === undefined) return;
  const fail = (field: string, cause: string, remedy: string): void => {
    context.errors.push({ code: "invalid", at: [formatPlace(place)], object: labelOf(manifest), field, cause, remedy });
  };
  if (annotations?.[DEPENDS_ON] !== undefined && dependsOnLinks(manifest, context) === undefined) {
    const remedy =
      "Write GROUP/namespaces/NAMESPACE/KIND/NAME or GROUP/KIND/NAME, with commas between several; the core group is empty.";
    fail(childPath("metadata.annotations", DEPENDS_ON), "it is not a list of object references", remedy);
  }
  ownerReferences?.forEach((reference, index) => {
    const named = ownerOf(reference, namespace, context);
    const { identity } = context.owner;
    const kind = context.view.catalog.versions(named)[0];
    const isOwnerElsewhere =
      named.namespace !== identity.namespace && sameIdentity({ ...named, namespace: identity.namespace }, identity);
    if (
      (namespace === "" && kind?.namespaced) ||
      (isOwnerElsewhere && reference.uid === context.owner.object.metadata.uid)
    ) {
      const cause = `garbage collection looks for ${reference.kind} ${reference.name} only in the dependent's own namespace`;
      fail(
        `metadata.ownerReferences[${index}]`,
        cause,
        "Remove the reference. kubeplan deletes the object when the owner goes.",
      );
    }
  });
}
