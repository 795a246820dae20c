// Why a request failed, as data. Decisions are made on this, and never on the text of a problem, which may be masked.
import type { HoldCode, Problem } from "./problem.js";

/** It is taken from the reply before any masking, so it may hold parts of a Secret and must never be shown. */
export interface Rejection {
  readonly status: number;
  readonly code: HoldCode;
  /** The fields that the server objects to, such as `spec.selector`. */
  readonly fields: readonly string[];
  /** The server does not serve the kind in this version. */
  readonly isUnserved: boolean;
  /** The schema that the server went by lacks a field of the body, or of a `managedFields` entry. */
  readonly lacksField: boolean;
  /** The server could not convert the object to the API version of one of its `managedFields` entries. */
  readonly cannotConvert: boolean;
  /** Another Service holds a port or an address that the body asks for. */
  readonly isAllocated: boolean;
  readonly isNamespaceTerminating: boolean;
  readonly isFromWebhook: boolean;
  /** Where the message may repeat the body. A mask on the server's fixed words would give away what it hides. */
  readonly echo: "nowhere" | "in quotes" | "anywhere";
  /** Each resource that the write would take more of than a ResourceQuota allows. */
  readonly overQuota: readonly QuotaExcess[];
  /** The names and hosts in a denial which says that another object has them already. */
  readonly duplicates: readonly string[];
  /** The PriorityClass that is the default already, if the body asks to be a second one. */
  readonly defaultClass: string | undefined;
}

export interface QuotaExcess {
  /** As a quota names it, such as `requests.cpu`. */
  readonly resource: string;
  readonly requested: bigint;
  readonly used: bigint;
  readonly limited: bigint;
}

/** A step or a dry run that failed: the problem to report and, if a request failed, why. */
export interface Setback {
  readonly problem: Problem;
  readonly rejection?: Rejection | undefined;
}
