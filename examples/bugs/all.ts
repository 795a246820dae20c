import { CASSANDRA } from "./cassandra.js";
import { RABBITMQ } from "./rabbitmq.js";
import { ZOOKEEPER } from "./zookeeper.js";

export const BUGS = [...RABBITMQ, ...ZOOKEEPER, ...CASSANDRA];
