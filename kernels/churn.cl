/* Unlike `spin`, this is a fixed amount of arithmetic, so sharing a compute unit slows it down. */
kernel void churn(global float *sink, ulong steps)
{
    float4 values = (float4)(1, 2, 3, 4) + get_local_id(0);
    for (ulong step = 0; step < steps; step++)
        values = values * 0.999f + 0.5f;
    if (values.x + values.y + values.z + values.w < 0)
        *sink = values.x;
}

kernel void nop(global float *sink, ulong unused)
{
}
