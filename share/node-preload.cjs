// cgbrowse has Node load this first, after lines that define `added`, `refused` and `nodes`. It hides the words that
// cgbrowse has added, and passes them on only to a Node that they cannot disturb: where V8 cannot open its log, it
// prints it. Node 12 must be able to run it.
const fs = require("fs");
const path = require("path");

/** @typedef {{file: string, args: string[], envPairs: string[], cwd?: string, uid?: number}} SpawnOptions */

/** @type {(folder: string) => boolean} */
function isWritable(folder) {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return !/^\/(proc|sys)(\/|$)/.test(fs.realpathSync(folder));
  } catch (error) {
    return false;
  }
}

/** @type {(name: string, folder: string, searchPath: string) => string | undefined} */
function findProgram(name, folder, searchPath) {
  const places = name.includes("/") ? [""] : searchPath.split(":");
  return places.map((place) => path.resolve(folder, place, name)).find((file) => fs.existsSync(file));
}

/** @type {(file: string) => string} */
function firstLine(file) {
  const fd = fs.openSync(file, "r");
  try {
    const start = Buffer.alloc(256);
    return start.toString("latin1", 0, fs.readSync(fd, start, 0, start.length, 0)).split("\n")[0];
  } finally {
    fs.closeSync(fd);
  }
}

/** @type {(name: string, folder: string, searchPath: string) => boolean} */
function startsNode(name, folder, searchPath) {
  const file = findProgram(name, folder, searchPath);
  const line = file ? firstLine(file) : "";
  const words = line.startsWith("#!") ? line.split(/\s+/) : [name];
  return name === process.execPath || words.some((word) => nodes.includes(path.basename(word)));
}

// Package managers run their scripts as lines of the shell. Any other program might go to another folder.
/** @type {(options: SpawnOptions) => string[]} */
function programsOf({ file, args }) {
  if (!/(^|\/)(ba|da)?sh$/.test(file) || args[1] !== "-c" || /[`(]/.test(args[2])) return [file];
  const commands = args[2].replace(/[<>]&/g, ">").split(/[;&|\n]/).filter((command) => command.trim());
  const firstWords = commands.map((command) => command.trim().split(/\s+/).find((word) => !/^\w+=/.test(word)) || "");
  return firstWords.map((word) => word.replace(/["']/g, ""));
}

/** @type {(pairs: string[], name: string) => string | undefined} */
function valueIn(pairs, name) {
  const pair = pairs.find((each) => each.startsWith(`${name}=`));
  return pair && pair.slice(name.length + 1);
}

/** @type {(options: SpawnOptions) => SpawnOptions} */
function withOptions(options) {
  const folder = options.cwd || ".";
  const own = valueIn(options.envPairs, "NODE_OPTIONS");
  const searchPath = valueIn(options.envPairs, "PATH") || "";
  if (!isWritable(folder) || !programsOf(options).every((name) => startsNode(name, folder, searchPath))) return options;
  const envPairs = options.envPairs.filter((pair) => !pair.startsWith("NODE_OPTIONS="));
  envPairs.push(`NODE_OPTIONS=${added.join(" ")}${own === undefined ? "" : ` ${own}`}`);
  return { ...options, envPairs };
}

/** @type {(options: SpawnOptions) => SpawnOptions} */
function withArguments(options) {
  const [name, ...rest] = options.args;
  return options.file === process.execPath ? { ...options, args: [name, ...added, ...rest] } : options;
}

/** @type {(extend: (options: SpawnOptions) => SpawnOptions) => void} */
function passOn(extend) {
  const prototype = require("child_process").ChildProcess.prototype;
  const original = prototype.spawn;
  const user = process.geteuid();
  prototype.spawn = function spawn(options) {
    let extended = options;
    try {
      const words = `${options.args.join(" ")} ${valueIn(options.envPairs, "NODE_OPTIONS")}`;
      if (!Number.isInteger(options.uid) && process.geteuid() === user && !refused.some((flag) => words.includes(flag)))
        extended = extend(options);
    } catch (error) {
      // The child then runs as it was asked to.
    }
    const result = original.call(this, extended);
    this.spawnargs = options.args;
    return result;
  };
}

// cgbrowse takes V8's files out of the working folder. The program must not come upon them.
/** @type {() => void} */
function awaitRemoval() {
  const never = new Int32Array(new SharedArrayBuffer(4));
  for (let i = 0; i < 500 && fs.existsSync(`jit-${process.pid}.dump`); i++) Atomics.wait(never, 0, 0, 2);
}

/** @type {() => boolean} */
function takeFromOptions() {
  const words = added.join(" ");
  const given = process.env.NODE_OPTIONS || "";
  if (given === words) delete process.env.NODE_OPTIONS;
  else if (given.includes(words)) process.env.NODE_OPTIONS = given.replace(`${words} `, "").replace(` ${words}`, "");
  return given.includes(words);
}

if (takeFromOptions()) {
  const own = `${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`;
  if (!own.includes("--perf-prof")) awaitRemoval();
  // Each worker opens a log of its own, in the folder that the program has gone to by then.
  if (!/--(prof|log)/.test(own)) require("v8").setFlagsFromString("--logfile=+ --no-logfile-per-isolate");
  passOn(withOptions);
} else if (added.every((word, i) => process.execArgv[i] === word)) {
  process.execArgv.splice(0, added.length);
  passOn(withArguments);
}
delete require.cache[__filename];
