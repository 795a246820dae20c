#!/usr/bin/env node
import { runCommand } from "./program.js";
import { EXIT, type Output } from "./terminal.js";

function outputOf(stream: NodeJS.WriteStream): Output {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    // A reader such as `head` may close the pipe early; the exit code still tells what the plan holds.
    if (error.code === "EPIPE") return;
    process.exitCode = EXIT.error;
    if (stream === process.stdout) process.stderr.write(`error: cannot write the output: ${error.message}\n`);
  });
  const color = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return { color, write: (text) => void stream.write(text) };
}

const code = await runCommand(process.argv.slice(2), {
  stdin: () => process.stdin,
  closeStdin: () => void process.stdin.destroy(),
  stdout: outputOf(process.stdout),
  stderr: outputOf(process.stderr),
});
// `process.exit` would cut off output that a pipe has not read yet.
process.exitCode ??= code;
