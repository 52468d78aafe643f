"""Questions with their answers, on unrelated subjects. How a model scores them shows its scale of cosines.

They share few words on purpose: a model that only matches characters should not pass for one that understands.
"""

from domain.text import Language

PROBES: dict[Language, tuple[tuple[str, str], ...]] = {
    "zh": (
        ("买的东西不想要了怎么办？", "商品签收后七天内可以申请退货，款项会原路退回。"),
        ("登录不上去了", "忘记密码时，请在首页点击重置，我们会把验证码发到您的手机。"),
        ("包裹几天能到？", "快递一般在两到三个工作日内送达，偏远地区稍晚。"),
        ("发烧了吃什么药？", "体温超过三十八度五可以服用布洛芬，并注意多喝水。"),
        ("地球的卫星离我们多远？", "月亮与地球的平均距离约为三十八万公里。"),
        ("米饭怎么煮？", "大米淘洗两遍，加入适量清水，放进电饭锅加热二十分钟。"),
        ("坐飞机能带多重的箱子？", "经济舱旅客的免费托运行李额为二十公斤。"),
        ("借钱买房要付多少利息？", "五年期以上住房贷款的年利率为百分之三点六。"),
        ("一支足球队上场几个人？", "比赛双方各有十一名球员，其中一名是守门员。"),
        ("员工一年能休息多少天？", "工作满十二个月的职工享有五天带薪年假。"),
        ("手机很快就没电了", "调低屏幕亮度并关闭后台应用，可以延长电池的续航时间。"),
        ("小狗什么时候打针？", "幼犬应在出生六到八周后接种第一剂疫苗。"),
    ),
    "en": (
        ("What if I no longer want what I bought?", "Goods can be returned within seven days for a refund."),
        ("I cannot sign in", "To reset a forgotten password, ask for a code to be sent to your phone."),
        ("When will my parcel arrive?", "Delivery by courier usually takes two or three working days."),
        ("What medicine helps a fever?", "For a high temperature, take ibuprofen and drink plenty of water."),
        ("How far away is Earth's satellite?", "The Moon orbits at a mean distance of 384,000 kilometres."),
        ("How do I cook rice?", "Rinse the grains twice, add water and simmer for twenty minutes."),
        ("How heavy a suitcase can I fly with?", "Economy passengers may check in 20 kg of baggage free."),
        ("What does it cost to borrow for a house?", "The five-year mortgage rate is 3.6 per cent."),
        ("How many people are in a football team?", "Each side fields eleven players, one the goalkeeper."),
        ("How much time off do staff get?", "Employees earn five days of paid annual leave after a year."),
        ("My phone dies quickly", "Dim the screen and close background apps to extend battery life."),
        ("When does a puppy get its shots?", "Young dogs receive their first vaccine at six to eight weeks."),
    ),
}
