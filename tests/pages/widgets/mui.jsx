import { Autocomplete, Checkbox, FormControlLabel, MenuItem, Slider, Switch, TextField } from "@mui/material";
import { createRoot } from "react-dom/client";
import { COUNTRIES, mount, report } from "./state.js";

const items = COUNTRIES.map((name) => <MenuItem key={name} value={name}>{name}</MenuItem>);
const target = (name) => (event) => report(name, event.target.value);
const second = (name) => (_, value) => report(name, value);
const input = (label) => (props) => <TextField {...props} label={label} />;

createRoot(mount()).render(
  <>
    <TextField select label="Flag" defaultValue="" onChange={target("Flag")}>{items}</TextField>
    <TextField select label="Routes" defaultValue={[]} slotProps={{ select: { multiple: true } }} onChange={target("Routes")}>{items}</TextField>
    <Autocomplete options={COUNTRIES} renderInput={input("Port")} onChange={second("Port")} />
    <Autocomplete multiple options={COUNTRIES} renderInput={input("Calls")} onChange={second("Calls")} />
    <Slider aria-label="Speed" defaultValue={10} onChange={second("Speed")} />
    <FormControlLabel label="Pilot" control={<Switch onChange={second("Pilot")} />} />
    <FormControlLabel label="Fuel" control={<Checkbox onChange={second("Fuel")} />} />
  </>,
);
