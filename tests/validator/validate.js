// Prints the report of Khronos's validator on a .glb file.
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[2]));
require("gltf-validator").validateBytes(bytes).then((report) => console.log(JSON.stringify(report)));
