// Prints what src/main.rs prints, from the WebAssembly module in the first argument.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const { lanes, mixed, heap } = instance.exports;
console.log(`${lanes()} lanes: ${BigInt.asUintN(64, mixed())} ${BigInt.asUintN(64, heap())}`);
