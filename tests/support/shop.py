RETURNS = """# Returns

## Return period

You can return an order within 30 days of delivery, if it is unused.

## Refunds

We refund to the original payment method within 2 working days of receiving the parcel.

# Warranty

Every kettle has a two-year warranty against faults.
"""

DELIVERY = """# 配送说明

## 运费

订单满99元包邮，不满99元收取8元运费。

## 发货时间

工作日下午四点前付款的订单当天发货。
"""

ABOUT_RETURNS = "Within how many days can I return an order?"
ABOUT_DELIVERY = "订单满多少元包邮？"
