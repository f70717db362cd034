import ElementPlus from "element-plus";
import "element-plus/dist/index.css";
import { createApp, reactive, watchEffect } from "vue";
import { COUNTRIES, mount, report } from "./state.js";

const options = COUNTRIES.map((name) => `<el-option value="${name}"></el-option>`).join("");
const field = (name, tag, more = "", inner = "") =>
  `<el-form-item label="${name}"><${tag} v-model="form.${name}" ${more}>${inner}</${tag}></el-form-item>`;
const fields = [
  field("Flag", "el-select", "", options),
  field("Port", "el-select", "filterable", options),
  field("Calls", "el-select", "multiple", options),
  field("Day", "el-date-picker", 'value-format="YYYY-MM-DD"'),
  field("Crew", "el-input-number"),
  field("Speed", "el-slider"),
  field("Pilot", "el-switch"),
  field("Tags", "el-input-tag"),
];
const form = reactive({});
watchEffect(() => Object.entries(form).forEach(([name, value]) => report(name, value)));
createApp({ template: `<el-form>${fields.join("")}</el-form>`, data: () => ({ form }) }).use(ElementPlus).mount(mount());
