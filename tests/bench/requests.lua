-- For wrk: posts the files named after "--" in turn. TENSOR_HEAD is the length of a binary tensor's JSON.
local requests, sent = {}, 0

function init(paths)
    local headers = {["Inference-Header-Content-Length"] = os.getenv("TENSOR_HEAD")}
    for _, path in ipairs(paths) do
        local file = assert(io.open(path, "rb"))
        requests[#requests + 1] = wrk.format("POST", nil, headers, file:read("*a"))
        file:close()
    end
end

function request()
    sent = sent % #requests + 1
    return requests[sent]
end
