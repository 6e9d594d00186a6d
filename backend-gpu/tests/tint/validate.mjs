// Compiles a WGSL file with Tint, and makes a pipeline of each entry point within WebGPU's default
// limits. Any message, even a warning, is a failure.

import { readFileSync } from "node:fs";
import { create } from "webgpu";

const code = readFileSync(process.argv[2], "utf8");
const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter()).requestDevice();

device.pushErrorScope("validation");
const module = device.createShaderModule({ code });
const { messages } = await module.getCompilationInfo();
const faults = Array.from(messages, ({ lineNum, message }) => `line ${lineNum}: ${message}`);
const entryPoints = Array.from(code.matchAll(/@compute[^\n]*\nfn (\w+)/g), (match) => match[1]);
for (const entryPoint of entryPoints) {
  device.createComputePipeline({ layout: "auto", compute: { module, entryPoint } });
}
const error = await device.popErrorScope();
if (error) faults.push(error.message);
if (entryPoints.length === 0) faults.push("found no entry point");

console.error(faults.join("\n"));
process.exit(faults.length === 0 ? 0 : 1);
