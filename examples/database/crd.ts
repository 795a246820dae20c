import { defineKind, type OwnerOf } from "kubeplan";
import { z } from "zod";

export const MAX_INSTANCES = 3;

// The server's own roles are not for a spec to create or drop.
const user = z
  .string()
  .max(32)
  .regex(/^[a-z][a-z0-9_]*$/)
  .refine((name) => !/^(admin|postgres|public|pg_.*)$/.test(name), "this name is reserved");

export const Database = defineKind({
  apiVersion: "example.com/v1",
  kind: "Database",
  spec: z.object({
    version: z.string(),
    instances: z.int().min(1).max(MAX_INSTANCES).describe("The first is the primary, and the others serve reads."),
    storage: z.string().describe("The size of each instance's disk, such as 1Gi."),
    users: z.array(user).max(100).optional().describe("Their passwords are in the Secret NAME-users."),
    rotate: z.string().optional().describe("Change it to get a new admin password."),
    paused: z.boolean().optional(),
  }),
  columns: { Version: "spec.version", Instances: "spec.instances" },
});

export type Database = OwnerOf<typeof Database>;
