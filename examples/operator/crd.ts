import { Site } from "./site.js";

export const SITE_CRD = Site.crd;
