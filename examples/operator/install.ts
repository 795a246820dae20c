import { printInstall } from "../cluster.js";
import { SITE_CRD } from "./crd.js";
import { FULLEST_SITE, render } from "./site.js";

printInstall("site-operator", SITE_CRD, render(FULLEST_SITE));
