import { createRoot } from "react-dom/client";
import Select from "react-select";
import AsyncSelect from "react-select/async";
import { COUNTRIES, mount, report } from "./state.js";

const options = COUNTRIES.map((label) => ({ label, value: label }));
const search = (text) => new Promise((resolve) => setTimeout(resolve, 600, options.filter(({ label }) => label.includes(text))));
const field = (name) => ({
  "aria-label": name,
  onChange: (chosen) => report(name, chosen.value ?? chosen.map(({ value }) => value)),
});

createRoot(mount()).render(
  <>
    <Select {...field("Flag")} options={options} isSearchable={false} />
    <Select {...field("Calls")} options={options} isMulti />
    <AsyncSelect {...field("Port")} loadOptions={search} />
  </>,
);
